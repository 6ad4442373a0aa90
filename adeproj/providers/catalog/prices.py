"""What a model's tokens cost."""

from contextlib import suppress
from decimal import Decimal

import genai_prices

from adeproj.providers.events import Usage

_FAST_TIERS = {"anthropic": {"speed": "fast"}, "openai": {"service_tier": "priority"}}


def cost_of(model: str, usage: Usage) -> Decimal | None:
    """The vendor's list price in US dollars, else what the runtime says. What neither knows is None, never zero."""
    vendor, _, name = model.partition("/")
    if usage.input_tokens or usage.output_tokens:
        with suppress(LookupError, ValueError):  # an unknown model, or counts that contradict each other
            tokens, tier = genai_prices.Usage(**usage.counts), _FAST_TIERS[vendor] if usage.fast else None
            priced = genai_prices.calc_price(tokens, name, provider_id=vendor, price_context=tier)
            # For a tier that it does not know, it gives the standard price.
            if tier is None or any(variant.when == tier for variant in priced.model.price_variants or ()):
                return priced.total_price
    return Decimal(str(usage.cost_usd)) if usage.cost_usd else None
