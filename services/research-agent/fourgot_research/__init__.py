"""The research agent: reads pages, asks a model and checks its citations."""
