//! The code tools and the indexes behind them.

pub mod syntax;
