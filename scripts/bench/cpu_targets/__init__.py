"""The parts of versus_llama_cpp.py."""
