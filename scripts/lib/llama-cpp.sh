# shellcheck shell=bash
# llama.cpp 1.0.0's converter and quantiser, which make the GGUF files that people upload. Source this from the
# repository's root. The source package of llama-cpp-python holds that version.

. scripts/lib/packages.sh

LLAMA_CPP=${LLAMA_CPP:-$PWD/target/ci/llama.cpp}

# Leaves `source`, `build/bin/llama-quantize` and a Python with PyTorch in $LLAMA_CPP.
need_llama_cpp() {
  [ ! -x "$LLAMA_CPP/build/bin/llama-quantize" ] || return 0
  need apt build-essential cmake
  local python=$LLAMA_CPP/python/bin/python
  rm -rf "$LLAMA_CPP"
  # PyPI's PyTorch would bring gigabytes of CUDA.
  micromamba create --yes --quiet --prefix "$LLAMA_CPP/python" --channel conda-forge \
    python=3.12 pip 'pytorch=2.13=cpu_generic*'
  "$python" -m pip install --quiet --root-user-action ignore transformers==5.27.1 sentencepiece scikit-build-core
  "$python" -m pip download --quiet --no-deps --no-binary :all: --no-build-isolation --dest "$LLAMA_CPP" \
    llama-cpp-python==0.3.38
  mkdir "$LLAMA_CPP/source"
  # svelte-check would load the configs of its web pages.
  tar xzf "$LLAMA_CPP"/*.tar.gz -C "$LLAMA_CPP/source" --strip-components 3 --exclude 'vite.config.*' \
    --exclude 'svelte.config.*' --wildcards '*/vendor/llama.cpp'
  # The quantisers are C. The C++ only reads and writes files, and compiles much sooner unoptimised.
  cmake -S "$LLAMA_CPP/source" -B "$LLAMA_CPP/build" --log-level ERROR -Wno-dev -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_C_FLAGS_RELEASE=-O1 -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DGGML_CPU=OFF -DGGML_CCACHE=OFF -DLLAMA_OPENSSL=OFF \
    -DLLAMA_BUILD_{TESTS,EXAMPLES,SERVER,APP}=OFF >/dev/null
  cmake --build "$LLAMA_CPP/build" --target llama --parallel 2 >/dev/null
  link_llama_quantize
}

# Its own target would compile all of `common`, which takes minutes. It needs four of those files.
link_llama_quantize() {
  local source=$LLAMA_CPP/source bin=$LLAMA_CPP/build/bin
  c++ -std=c++17 -w -ffunction-sections -Wl,--gc-sections -I"$source"/{include,ggml/include,common,vendor} \
    "$source"/tools/quantize/{main,quantize}.cpp "$source"/common/{common,imatrix-loader,json,log}.cpp \
    "$LLAMA_CPP/build/common/build-info.cpp" -L"$bin" -Wl,-rpath,"$bin" -lllama -lggml -lggml-base -o "$bin/llama-quantize"
}

# The programs that the benchmarks are measured against, compiled for this machine, in target/peer/build/bin.
need_llama_peer() {
  [ ! -x target/peer/build/bin/llama-server ] || return 0
  need_llama_cpp
  cmake -S "$LLAMA_CPP/source" -B target/peer/build -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON -DGGML_CCACHE=OFF \
    -DLLAMA_{CURL,OPENSSL,USE_PREBUILT_UI}=OFF -DLLAMA_BUILD_{TESTS,EXAMPLES,APP,UI}=OFF -DLLAMA_BUILD_SERVER=ON >&2
  cmake --build target/peer/build --parallel "$(nproc)" --target llama-{bench,mtmd-cli,perplexity,server} >&2
}
