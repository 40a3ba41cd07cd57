//! The checklist, folded by tier.

use maud::{Markup, html};

use super::{sentence, text};
use crate::Report;
use crate::checklist::{label, next_step, note, tiers};

pub(super) fn render(report: &Report<'_>) -> Markup {
    html! {
        @for (name, counts, results) in tiers(&report.assessment.checklist) {
            details {
                summary { strong { "Tier " (name) } ": " (counts) }
                @for group in results.chunk_by(|one, next| one.item.group == next.item.group) {
                    h3 { (group[0].item.group) }
                    ul {
                        @for result in group {
                            li {
                                strong { (label(result)) } ": " (sentence(result.item.title))
                                " " code { (result.item.id) }
                                @if let Some(reason) = &result.reason { br; "Why: " (sentence(reason)) }
                                @if let Some(step) = next_step(result) { br; "Next: " (sentence(step)) }
                                @if let Some(note) = note(result) { br; "Note: " (text(note)) }
                            }
                        }
                    }
                }
            }
        }
    }
}
