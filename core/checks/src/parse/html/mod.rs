//! An HTML page as a model. The tree is built once, read here and dropped.

pub(crate) mod aria;
pub(crate) mod bulk;
pub(crate) mod consent;
pub(crate) mod controls;
pub(crate) mod dom;
pub(crate) mod extent;
pub(crate) mod head;
pub(crate) mod layout;
pub(crate) mod links;
pub(crate) mod outline;
pub(crate) mod substance;
pub(crate) mod traits;
mod tree;

use url::Url;

use std::sync::Arc;

use self::controls::Controls;
use self::dom::Dom;
use self::extent::Extent;
use self::head::Head;
use self::links::Anchor;
use self::outline::Outline;
use self::substance::Substance;
use crate::facts::Facts;
use crate::{Cause, Scope};

#[derive(Clone, Debug)]
pub(crate) struct HtmlDoc {
    /// What relative references resolve against.
    pub base: Url,
    pub head: Head,
    pub outline: Outline,
    pub substance: Substance,
    pub extent: Extent,
    pub bulk: bulk::Bulk,
    pub aria: Vec<aria::Fault>,
    pub anchors: Vec<Anchor>,
    pub controls: Controls,
    pub traits: traits::Traits,
    pub facts: Arc<Facts>,
}

impl HtmlDoc {
    /// `url` is the page's public address.
    pub fn parse(html: &str, url: &Url, scope: &Scope) -> Result<Self, Cause> {
        let dom = Dom::parse(html)?;
        let base = dom.base(url);
        let head = Head::of(&dom);
        Ok(Self {
            controls: Controls::of(&dom),
            facts: Arc::new(Facts::of(&dom, &head, &base, scope)),
            head,
            outline: Outline::of(&dom),
            substance: Substance::of(&dom),
            traits: traits::Traits::of(&dom),
            extent: Extent::of(&dom),
            bulk: bulk::Bulk::of(&dom),
            aria: aria::faults(&dom),
            anchors: links::anchors(&dom, &base, scope),
            base,
        })
    }
}
