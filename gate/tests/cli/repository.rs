use std::path::Path;
use std::process::Command;

use porchlight_config::SiteConfig;

pub struct Repository(tempfile::TempDir);

impl Repository {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repository = Self(tempfile::tempdir().unwrap());
        repository.git(&["init", "-q"]);
        files.iter().for_each(|(name, text)| repository.write(name, text));
        repository
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn set_remote(&self, url: &str) {
        self.git(&["remote", "add", "origin", url]);
    }

    fn git(&self, args: &[&str]) {
        assert!(Command::new("git").args(args).current_dir(self.path()).output().unwrap().status.success());
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn config(&self) -> SiteConfig {
        SiteConfig::load(&self.path().join(SiteConfig::FILE_NAME)).unwrap()
    }

    /// All that the program printed, once it has ended with `code`.
    #[track_caller]
    pub fn run(&self, args: &[&str], code: i32) -> String {
        let output =
            Command::new(env!("CARGO_BIN_EXE_porchlight")).args(args).current_dir(self.path()).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{said}");
        said
    }
}
