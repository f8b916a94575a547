//! The model in use, as the page sees it.

use std::path::PathBuf;

use bezel_engine::Engine;
use serde::Serialize;
use ts_rs::TS;

use crate::error::ErrorCode;
use crate::presets::Sampling;
use crate::settings::DeviceChoice;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct CurrentModel {
    pub name: String,
    /// Unknown until the model has been found.
    pub path: Option<PathBuf>,
    pub state: ModelState,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum ModelState {
    Downloading {
        percent: u8,
    },
    Loading {
        percent: u8,
    },
    Ready(Loaded),
    /// The user stopped the load, or freed the memory.
    Unloaded,
    Failed {
        code: ErrorCode,
        message: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Loaded {
    pub sees: bool,
    pub hears: bool,
    pub thinks: bool,
    #[serde(rename = "callsTools")]
    pub calls_tools: bool,
    pub context: usize,
    pub sampling: Sampling,
    pub device: Device,
    /// What went where, as a phrase, if the GPU and the CPU share the model.
    pub split: Option<String>,
    pub notices: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub(crate) struct Device {
    pub choice: DeviceChoice,
    pub reason: String,
}

impl From<&Engine> for Loaded {
    fn from(engine: &Engine) -> Self {
        let info = engine.info();
        Self {
            sees: info.sees,
            hears: info.hears,
            thinks: info.thinks,
            calls_tools: info.calls_tools,
            context: info.context,
            sampling: info.sampling.into(),
            device: info.device.into(),
            split: info.placement.is_split().then(|| info.placement.to_string()),
            notices: info.notices,
        }
    }
}

impl From<bezel_engine::Device> for Device {
    fn from(device: bezel_engine::Device) -> Self {
        Self { choice: DeviceChoice { backend: device.backend, name: device.name }, reason: device.reason }
    }
}
