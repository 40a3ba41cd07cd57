//! The built proxy between real clients and real servers, all on loopback.

mod admin;
mod browser;
mod faults;
mod process;
mod support;
mod tls;
mod traffic;
mod watching;
