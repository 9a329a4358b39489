"""The one runtime for all models. Only this package imports torch and transformers."""
