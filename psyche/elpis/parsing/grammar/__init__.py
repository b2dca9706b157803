"""JSON Schemas as GBNF, the grammar format with which llama.cpp constrains what a model writes."""
