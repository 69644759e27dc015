from fourgot_research.llm.dialect import recall_dialect, remember_dialect

__all__ = ["recall_dialect", "remember_dialect"]
