// Affinity LODs have other degrees of freedom in each trait. Permuted ones are therefore pooled as
// scores: minus the log10 of their pointwise p-value, as log_p_value() in R gives it.
#pragma once

#include "core/scan/model.h"

namespace qtlmech {

float affinity_score(const Model& model, const TraitSummary& trait, double lod);

}  // namespace qtlmech
