from decimal import Decimal

import genai_prices

from adeproj.providers.events import Usage


def cost_of(model: str, usage: Usage) -> Decimal | None:
    """The vendor's list price in US dollars, else what the runtime says. What neither knows is None, never zero."""
    vendor, _, name = model.partition("/")
    if usage.input_tokens or usage.output_tokens:
        tokens = genai_prices.Usage(**usage.model_dump(by_alias=False, exclude={"model", "cost_usd"}))
        try:
            return genai_prices.calc_price(tokens, name, provider_id=vendor).total_price
        except (LookupError, ValueError):  # an unknown model, or counts that contradict each other
            pass
    return Decimal(str(usage.cost_usd)) if usage.cost_usd else None
