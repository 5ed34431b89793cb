"""Compares examples/embed_text.lua with PyTorch on a real model. Needs torch and transformers."""
import subprocess
import sys

import torch
from huggingface_hub import hf_hub_download
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOLERANCE = 1e-4
TEXTS = ["", "A tensor is storage plus a layout.", "Rivers cut valleys into the hills. " * 30]

tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL).eval()
command = ["lua5.4", "examples/embed_text.lua", hf_hub_download(MODEL, "model.safetensors")]
differences = []
for text in TEXTS:
    ids = tokenizer(text)["input_ids"]
    with torch.no_grad():
        expected = model(torch.tensor([ids])).last_hidden_state[0].mean(0)
    numbers = map(str, [model.config.num_attention_heads, *ids])
    output = subprocess.check_output([*command, *numbers], text=True)
    actual = torch.tensor([float(value) for value in output.split()])
    differences.append((actual - expected).abs().max().item())
    print(f"{len(ids):3} tokens: the largest difference is {differences[-1]:.1e}")
sys.exit(0 if all(difference <= TOLERANCE for difference in differences) else 1)
