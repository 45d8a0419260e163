//! How the table of characters is laid out. The build script, which writes it, includes this file too.
//!
//! The characters are cut into pages, and pages that are alike are stored once. Each character has a `u32`.

pub const PAGE_CHARACTERS: usize = 128;

pub const IS_ALPHANUMERIC: u32 = 1 << 31;
/// With this flag, the value is a place in the table's text: its start, and then [`LENGTH_BITS`] of length. Without
/// it, the value is the one character that results, or zero if the character stays as it is.
pub const IS_TEXT: u32 = 1 << 30;
pub const VALUE: u32 = IS_TEXT - 1;
pub const LENGTH_BITS: u32 = 4;
