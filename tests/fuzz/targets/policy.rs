//! Policies: each gets a diagnostic, or loads and gives a bundle that loads too.

#![no_main]

use toolrail_engine::{Source, bundle};
use toolrail_fuzz::load;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if load(text).is_ok() {
        let bundled = bundle(&Source { name: String::new(), text: text.to_owned() }, &[]).unwrap();
        assert_eq!(load(&bundled).err(), None);
    }
});
