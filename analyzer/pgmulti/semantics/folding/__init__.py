"""The planner's constant folding and function inlining, as far as they decide volatility."""
