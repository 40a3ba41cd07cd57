//! The API catalog (RFC 9727). A site without an API gets none.

use serde::Serialize;
use url::Url;

use super::Draft;
use crate::site::API_CATALOG;
use crate::{Kind, seal};

#[derive(Serialize)]
struct Catalog<'a> {
    linkset: Vec<Context<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Context<'a> {
    anchor: &'a Url,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    service_desc: Vec<Target<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    service_doc: Vec<Target<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    item: Vec<Target<'a>>,
}

#[derive(Serialize)]
struct Target<'a> {
    href: &'a Url,
    /// A linkset allows no member beside `linkset`, but a link may have further attributes (RFC 9264 §4.2.4.3).
    #[serde(skip_serializing_if = "Option::is_none")]
    generator: Option<[&'static str; 1]>,
}

pub(super) fn add(draft: &mut Draft<'_>) {
    fn targets<'a>(urls: impl IntoIterator<Item = &'a Url>) -> Vec<Target<'a>> {
        urls.into_iter().map(|href| Target { href, generator: None }).collect()
    }
    let (apis, own) = (&draft.site.apis, draft.site.url(API_CATALOG));
    let mut item = targets(apis.iter().map(|api| &api.endpoint));
    let Some(last) = item.last_mut() else { return };
    last.generator = Some([seal::BLANK]);
    let described = apis.iter().filter(|api| api.description.is_some() || api.docs.is_some()).map(|api| Context {
        anchor: &api.endpoint,
        service_desc: targets(&api.description),
        service_doc: targets(&api.docs),
        item: Vec::new(),
    });
    let list = Context { anchor: &own, service_desc: Vec::new(), service_doc: Vec::new(), item };
    if let Ok(text) = serde_json::to_string_pretty(&Catalog { linkset: described.chain([list]).collect() }) {
        draft.offer(Kind::ApiCatalog, API_CATALOG, text + "\n");
    }
}
