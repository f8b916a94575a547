"""Stands in for llama-server, through xllamacpp's build of it. It takes the flags that engines.py gives."""

import argparse
import signal

import xllamacpp

parser = argparse.ArgumentParser()
for flag in ("-m", "--mmproj", "--host"):
    parser.add_argument(flag, required=True)
for flag in ("-t", "-c", "-np", "--port", "--image-max-tokens"):
    parser.add_argument(flag, type=int, required=True)
given, _ = parser.parse_known_args()

params = xllamacpp.CommonParams()
params.model.path, params.mmproj.path = given.m, given.mmproj
params.hostnames, params.port = [given.host], given.port
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = given.t
params.n_ctx, params.n_parallel, params.image_max_tokens = given.c, given.np, given.image_max_tokens
params.n_gpu_layers, params.mmproj_use_gpu, params.warmup = 0, False, False
params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_ENABLED
server = xllamacpp.Server(params)
signal.pause()
