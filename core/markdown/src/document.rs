//! A converted page, and the file that is made of it.

use jiff::civil::Date;
use url::Url;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Markdown {
    pub title: Option<String>,
    pub description: Option<String>,
    /// Without front matter. It ends with a line break.
    pub body: String,
    pub url: Url,
    /// The day of the last change, if the page declares one.
    pub date: Option<Date>,
    /// Where the page says that it has Markdown of its own.
    pub advertised: Option<Url>,
    /// Set this when the site has an llms.txt, and the document points to it.
    pub llms_txt: Option<Url>,
}

impl Markdown {
    /// Front matter and body.
    pub fn document(&self) -> String {
        let fields = [
            ("title", self.title.clone()),
            ("description", self.description.clone()),
            ("url", Some(self.url.to_string())),
            ("date", self.date.map(|date| date.to_string())),
        ];
        // A JSON string is a YAML string, whatever it holds.
        let lines =
            fields.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}\n", serde_json::json!(value?))));
        let pointer =
            self.llms_txt.as_ref().map(|url| format!("> For an index of this site, see [llms.txt]({url}).\n\n"));
        format!("---\n{}---\n\n{}{}", lines.collect::<String>(), pointer.unwrap_or_default(), self.body)
    }
}

/// An estimate, as no two models count alike: a token is four ASCII characters, two letters of another alphabet, or
/// one character of a script such as Chinese.
pub fn tokens(text: &str) -> usize {
    let quarters = text.chars().map(|character| match character.len_utf8() {
        1 => 1,
        2 => 2,
        _ => 4,
    });
    quarters.sum::<usize>().div_ceil(4)
}
