"""convert.py FOLDER OUT.gguf: SmolLM2's published weights as an 8-bit file for llama.cpp.

llama.cpp's own converter needs PyTorch, a download larger than the model. This one knows a single
architecture and needs only the gguf package.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np

Q8 = gguf.GGMLQuantizationType.Q8_0


def add_shape(out: Any, config: dict[str, Any]) -> None:
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def add_tokenizer(out: Any, folder: Path, config: dict[str, Any]) -> None:
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    control = {added["content"] for added in tokenizer["added_tokens"]}
    out.add_token_list(tokens)
    out.add_token_types(
        [gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens]
    )
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(Path(__file__).with_name("chat.jinja").read_text())


def interleave(matrix: Any, heads: int) -> Any:
    """The weights rotate each head's two halves; llama.cpp rotates neighbouring pairs."""
    return matrix.reshape(heads, 2, -1, matrix.shape[1]).swapaxes(1, 2).reshape(matrix.shape)


def add_weights(out: Any, path: Path, config: dict[str, Any]) -> None:
    data = np.memmap(path, dtype=np.uint8, mode="r")
    start = 8 + int.from_bytes(bytes(data[:8]), "little")
    index = json.loads(bytes(data[8:start]))
    index.pop("__metadata__", None)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, entry in index.items():
        begin, end = entry["data_offsets"]
        # A bfloat16 is the upper half of a float32.
        halves = np.asarray(data[start + begin : start + end]).view("<u2")
        tensor = (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
        if ".q_proj." in name:
            tensor = interleave(tensor, config["num_attention_heads"])
        elif ".k_proj." in name:
            tensor = interleave(tensor, config["num_key_value_heads"])
        known_as = names.get_name(name, try_suffixes=(".weight",))
        if tensor.ndim == 1:
            out.add_tensor(known_as, tensor)
        else:
            out.add_tensor(known_as, gguf.quantize(tensor, Q8), raw_dtype=Q8)


def main(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    out = gguf.GGUFWriter(target, "llama", use_temp_file=False)
    add_shape(out, config)
    add_tokenizer(out, folder, config)
    add_weights(out, folder / "model.safetensors", config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
