"""Reading English by rule. Nothing here trusts a model, so these rules can check what one writes."""
