"""Downloads SmolLM2-135M-Instruct and converts it for llama.cpp. It proves a protocol; it can't judge."""

import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy the checkpoint's bfloat16)
import numpy
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _settings(name):
    return json.loads(Path(hf_hub_download(REPOSITORY, f"{name}.json")).read_text())


def _describe_network(out, config):
    out.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    for add, key in [
        (out.add_block_count, "num_hidden_layers"),
        (out.add_context_length, "max_position_embeddings"),
        (out.add_embedding_length, "hidden_size"),
        (out.add_feed_forward_length, "intermediate_size"),
        (out.add_head_count, "num_attention_heads"),
        (out.add_head_count_kv, "num_key_value_heads"),
        (out.add_layer_norm_rms_eps, "rms_norm_eps"),
        (out.add_rope_freq_base, "rope_theta"),
        (out.add_bos_token_id, "bos_token_id"),
        (out.add_eos_token_id, "eos_token_id"),
    ]:
        add(config[key])


def _describe_tokenizer(out):
    tokenizer = _settings("tokenizer")
    tokens = [token for token, _ in sorted(tokenizer["model"]["vocab"].items(), key=lambda pair: pair[1])]
    controls = {added["content"] for added in tokenizer["added_tokens"] if added["special"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if t in controls else gguf.TokenType.NORMAL for t in tokens])
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_add_bos_token(False)
    out.add_chat_template(_settings("tokenizer_config")["chat_template"])


def _interleaved(projection, head_size):
    """The checkpoint keeps each head's rotary pairs half a head apart; llama.cpp wants them adjacent."""
    within_head = numpy.arange(head_size).reshape(2, -1).T.ravel()
    return projection.reshape(-1, head_size, projection.shape[1])[:, within_head].reshape(projection.shape)


def write_gguf(path):
    config = _settings("config")
    head_size = config["hidden_size"] // config["num_attention_heads"]
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    out = gguf.GGUFWriter(path, "llama")
    _describe_network(out, config)
    _describe_tokenizer(out)
    for name, weights in load_file(hf_hub_download(REPOSITORY, "model.safetensors")).items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = _interleaved(weights, head_size)
        precision = numpy.float32 if weights.ndim == 1 else numpy.float16
        out.add_tensor(names.get_name(name, [".weight"]), weights.astype(precision, order="C"))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
