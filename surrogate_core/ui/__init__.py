"""The Streamlit dashboard. The scripts in `pages/` arrange what is defined here."""
