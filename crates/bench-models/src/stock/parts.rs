//! Ideas that replace a part of the model.

use super::Stock;
use crate::nn::{Activation, Layer, LayerNorm, Site};
use crate::{About, Error, Hooks, Replacement};

pub(super) fn gelu() -> Stock {
    Stock { about: About::new("gelu").summary("GELU in place of ReLU"), start: |_| Ok(Box::new(Gelu)) }
}

struct Gelu;

impl Hooks for Gelu {
    fn activation(&mut self, _: &Site) -> Replacement<dyn Layer> {
        Ok(Some(Box::new(Activation::Gelu)))
    }
}

pub(super) fn layer_norm() -> Stock {
    Stock {
        about: About::new("layer_norm").summary("layer normalisation of the hidden states"),
        start: |run| match run.model() {
            "transformer_tiny" => Err(Error::unfit("layer_norm adds what transformer_tiny has already")),
            _ => Ok(Box::new(Normalising)),
        },
    }
}

struct Normalising;

impl Hooks for Normalising {
    fn norm(&mut self, site: &Site) -> Replacement<dyn Layer> {
        Ok(Some(Box::new(LayerNorm::new(site.scope(), site.width())?)))
    }
}
