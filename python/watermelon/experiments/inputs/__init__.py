"""Data, learners and measures, each checked once before any fit."""
