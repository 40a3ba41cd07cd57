//! The gate, run as its users run it. One program, so that it is linked once.

mod bad_input;
mod dns;
mod manual;
mod stored;
mod verdicts;
mod wire;
