"""The names of the modules that run in parser processes. Importing them here would load Polars."""

PREVIEW_MODULE = "mailtable_tables.previews.runner"
INFERENCE_MODULE = "mailtable_tables.previews.feed_inference"
DATA_FRAME_MODULE = "mailtable_tables.previews.data_frame"
LOADER_PARSER_MODULE = "mailtable_loader.parsing.worker"
