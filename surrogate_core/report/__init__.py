"""Words, charts and files made from an analysis. Nothing here fits a model or imports Streamlit."""
