//! Finds in a record what a report only points to. A report holds no values, so they are cut from the record.

pub mod finding;
pub mod links;
pub mod marks;
pub mod steps;
