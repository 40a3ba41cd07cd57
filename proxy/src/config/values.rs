//! Values that flags and the file share.

use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use ipnet::IpNet;
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Time(pub Duration);

/// A network, or one address.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Network(pub IpNet);

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = porchlight_config::parse_duration(text)?;
        if time.is_zero() { Err("the time must be more than zero".to_owned()) } else { Ok(Self(time)) }
    }
}

impl FromStr for Network {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network.map(Self).map_err(|_| "write an address or a network, such as 192.0.2.7 or 10.0.0.0/8".to_owned())
    }
}

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl TryFrom<String> for Network {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// A secret as it is written, or from the environment if it is written `env:VARIABLE`.
pub fn reveal(written: &str, key: &str) -> Result<String, String> {
    let Some(variable) = written.strip_prefix("env:") else { return Ok(written.to_owned()) };
    let value = std::env::var(variable).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
    value.ok_or_else(|| format!("`{key}` reads the environment variable {variable}, which is not set\nhelp: set it"))
}
