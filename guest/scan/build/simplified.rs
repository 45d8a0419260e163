//! Makes the Traditional-to-Simplified table from OpenCC's data.

use hanconv::RawDictionary;

/// For each character of the main Han block, its simplified form as two little-endian bytes.
pub fn table() -> Vec<u8> {
    let han = 0x4e00..=0x9fff_u16;
    let mut table: Vec<u16> = han.clone().collect();
    for (traditional, simplified) in RawDictionary::TSCharacters.iter() {
        if let (Some(from), Some(to)) = (single_unit(traditional), single_unit(simplified))
            && han.contains(&to)
            && let Some(entry) = table.get_mut(usize::from(from.wrapping_sub(*han.start())))
        {
            *entry = to;
        }
    }
    table.into_iter().flat_map(u16::to_le_bytes).collect()
}

/// The UTF-16 code unit of `text`, if it has exactly one.
fn single_unit(text: &str) -> Option<u16> {
    match text.encode_utf16().collect::<Vec<_>>().as_slice() {
        [unit] => Some(*unit),
        _ => None,
    }
}
