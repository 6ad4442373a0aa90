"""A GGUF model of 100 kB, which answers "ok" to everything."""

import gguf
import numpy as np

WIDTH = 32
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]


def write_tiny_model(path, *, window):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(window)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    writer.add_token_types([gguf.TokenType.UNKNOWN, *[gguf.TokenType.CONTROL] * 2, *[gguf.TokenType.BYTE] * 256])

    random = np.random.default_rng(0)
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        writer.add_tensor(f"blk.0.{name}.weight", random.normal(0, 0.01, (WIDTH, WIDTH)).astype(np.float32))
    for name in ("blk.0.attn_norm", "blk.0.ffn_norm", "output_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    # Every token leads to "o", that to "k", and that to the end, so that an answer is short and can be checked.
    embedding, output = np.zeros((2, len(TOKENS), WIDTH), np.float32)
    embedding[:, 0] = 1
    said = [TOKENS.index(token) for token in ("<0x6F>", "<0x6B>", "</s>")]
    for step, token in enumerate(said):
        output[token, step] = 10
        embedding[token] = np.eye(WIDTH)[step + 1]
    writer.add_tensor("token_embd.weight", embedding)
    writer.add_tensor("output.weight", output)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
