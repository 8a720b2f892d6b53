//! Readers that turn documents into text.

pub mod html;
pub mod workbook;
