//! Notes the compiler's version, which an intake record must state.

use std::process::Command;

fn main() {
    let rustc = std::env::var_os("RUSTC").expect("cargo names the compiler");
    let said = Command::new(rustc).arg("--version").output().expect("the compiler runs").stdout;
    let said = String::from_utf8_lossy(&said);
    println!("cargo::rustc-env=RUST_VERSION={}", said.trim().trim_start_matches("rustc "));
    println!("cargo::rerun-if-changed=build.rs");
}
