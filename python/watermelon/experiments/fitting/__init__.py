"""From splits to scores: fits through joblib, their failures, and the cache."""
