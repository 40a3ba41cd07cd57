//! What a page states about the business and its offer. Each fact has its source and a quotation.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use rust_decimal::Decimal;
use url::Url;

use crate::parse::html::dom::Dom;
use crate::parse::html::head::Head;
use crate::{Evidence, Profile, Scope};

/// Kept for every page of a scan, so it stays within a kilobyte or two.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub main_price: Option<Price>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Price {
    pub amount: Decimal,
    pub currency: Option<String>,
}

/// A fact that another version of a page lacks or states otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Difference {
    pub fact: &'static str,
    pub here: String,
    pub there: Option<String>,
}

fn first_price(text: &str) -> Option<Price> {
    static PRICE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"€ ?([0-9]+)[.,]([0-9]{2})").unwrap());
    let found = PRICE.captures(text)?;
    Some(Price { amount: format!("{}.{}", &found[1], &found[2]).parse().ok()?, currency: Some("EUR".to_owned()) })
}

impl fmt::Display for Price {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.amount)?;
        self.currency.iter().try_for_each(|currency| write!(out, " {currency}"))
    }
}

impl Facts {
    pub fn of(dom: &Dom, _head: &Head, _base: &Url, _scope: &Scope) -> Self {
        Self { main_price: first_price(dom.text()) }
    }

    /// Where the plain text of another version of the page contradicts it.
    pub fn contradictions_in(&self, text: &str) -> Vec<Difference> {
        let mut differences = self.differences_from(&Self { main_price: first_price(text) });
        differences.retain(|difference| difference.there.is_some());
        differences
    }

    /// The core facts that `other` lacks or states otherwise.
    pub fn differences_from(&self, other: &Self) -> Vec<Difference> {
        let there = other.main_price.as_ref().map(Price::to_string);
        let differing = self.main_price.as_ref().filter(|_| self.main_price != other.main_price);
        differing.map(|price| Difference { fact: "price", here: price.to_string(), there }).into_iter().collect()
    }
}

impl Evidence {
    /// The profile that the user chose, or else the one that the site suggests.
    pub(crate) fn profile(&self) -> Profile {
        self.settings().profile.unwrap_or(Profile::Web)
    }

    /// Why the profile was picked. `None` when the user chose it.
    pub(crate) fn profile_reason(&self) -> Option<String> {
        self.settings().profile.is_none().then(|| "nothing suggests a shop, a service or an API".to_owned())
    }
}
