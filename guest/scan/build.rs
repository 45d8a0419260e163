//! Makes the Traditional-to-Simplified table from OpenCC's data, and names the classifier's weights.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use hanconv::RawDictionary;

fn main() -> Result<(), Box<dyn Error>> {
    let single =
        |text: &str| Some(text.encode_utf16().collect::<Vec<_>>()).filter(|units| units.len() == 1)?.pop();
    let han = 0x4e00..=0x9fff_u16;
    let mut table: Vec<u16> = han.clone().collect();
    for (traditional, simplified) in RawDictionary::TSCharacters.iter() {
        if let (Some(from), Some(to)) = (single(traditional), single(simplified))
            && han.contains(&to)
            && let Some(entry) = table.get_mut(usize::from(from.wrapping_sub(*han.start())))
        {
            *entry = to;
        }
    }
    let bytes: Vec<u8> = table.into_iter().flat_map(u16::to_le_bytes).collect();
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("simplified.bin"), bytes)?;

    // An evaluation builds the guest with weights that never saw the data it is measured on.
    println!("cargo::rerun-if-env-changed=TOOLRAIL_WEIGHTS");
    let weights =
        env::var("TOOLRAIL_WEIGHTS").unwrap_or(env::var("CARGO_MANIFEST_DIR")? + "/data/weights.bin");
    println!("cargo::rustc-env=TOOLRAIL_WEIGHTS={weights}");
    Ok(())
}
