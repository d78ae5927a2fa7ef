from typing import Any

def __getattr__(name: str) -> Any: ...  # scikit-learn has no types to pass on
