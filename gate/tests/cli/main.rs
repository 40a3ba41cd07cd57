//! The program as a user runs it, in a repository of its own.

mod config;
mod init;
mod intake;
mod manual;
mod repository;
