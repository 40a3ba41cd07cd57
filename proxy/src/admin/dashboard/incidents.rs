//! Incidents, open and past, and the log of what changed.

use maud::{Markup, html};

use super::{View, clock, span};
use crate::counted;
use crate::history::{Fault, Incident};

const SHOWN_FAULTS: usize = 3;
const SHOWN_ROWS: usize = 15;

pub fn incidents(view: &View<'_>) -> Markup {
    let ended = view.history.incidents.values().rev().filter_map(|incident| Some((incident, incident.ended?)));
    let ended: Vec<_> = ended.take(SHOWN_ROWS).collect();
    html! {
        @for incident in view.history.open_incidents() { (open(view, incident)) }
        @if view.history.open_incidents().next().is_none() { p.quiet { "None is open." } }
        @if !ended.is_empty() {
            table {
                thead { tr { th { "Past incident" } th.wide { "First seen" } th { "Lasted" } th { "End" } } }
                tbody {
                    @for (incident, end) in ended {
                        tr {
                            td { (incident.id) ". " (incident.summary()) }
                            td.wide.short { (clock(incident.first_seen)) }
                            td.short { (span(incident.first_seen, end)) }
                            td.short { (incident.headline()) }
                        }
                    }
                }
            }
        }
    }
}

fn open(view: &View<'_>, incident: &Incident) -> Markup {
    let (shown, rest) = incident.faults.split_at(incident.faults.len().min(SHOWN_FAULTS));
    html! {
        article.incident {
            div.head {
                div {
                    h3 { "Incident " (incident.id) ": " (incident.headline().to_lowercase()) }
                    p.quiet { "First seen " (view.ago(incident.first_seen)) ", last seen " (view.ago(incident.last_seen)) }
                }
                @if !incident.is_outage {
                    form method="post" action={ "/api/accept?site=" (view.board.name) "&incident=" (incident.id) } {
                        button title="Makes this the accepted state, and ends the incident" { "Accept as intended" }
                    }
                }
            }
            @for one in shown { (fault(one)) }
            @if !rest.is_empty() {
                details { summary { (counted(rest.len(), "more finding")) } @for one in rest { (fault(one)) } }
            }
        }
    }
}

fn fault(fault: &Fault) -> Markup {
    finding(&fault.check, fault.page.as_str(), &fault.message, fault.observed.as_deref(), &fault.fix)
}

pub fn finding(check: &str, pages: &str, message: &str, observed: Option<&str>, fix: &str) -> Markup {
    let plain = porchlight_report::plain;
    html! {
        div.finding {
            p { span.check { (check) } " " code { (plain(pages)) } }
            p { (plain(message)) }
            @if let Some(observed) = observed { p.quiet { "Seen: " code { (plain(observed)) } } }
            p.quiet { "Fix: " (fix) }
        }
    }
}

pub fn changes(view: &View<'_>) -> Markup {
    html! {
        @if view.history.events.is_empty() { p.quiet { "Nothing yet." } }
        ol.events {
            @for (at, text) in view.history.events.iter().rev().take(SHOWN_ROWS) {
                li { (view.ago(*at)) span { (porchlight_report::plain(text)) } }
            }
        }
    }
}
