//! Readers that turn documents into text.

pub mod html;
pub mod markdown;
mod slug;
pub mod workbook;
