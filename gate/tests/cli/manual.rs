use crate::repository::Repository;

#[test]
fn completions_and_the_man_page_cover_the_commands_options() {
    let repository = Repository::with(&[]);
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(repository.run(&["completions", shell], 0).contains("against-header"), "{shell}");
    }
    let page = repository.run(&["man"], 0);
    for part in [".TH porchlight 1", ".SH \"PORCHLIGHT GATE\"", r"against\-header", "EXIT STATUS"] {
        assert!(page.contains(part), "{part}");
    }
}
