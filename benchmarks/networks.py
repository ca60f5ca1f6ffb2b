"""A four-fold linear probe beside one batched pass of a plain transformers script, both as whole cold processes.

python -m benchmarks.networks FOLDER_PER_CLASS [NAME...]
"""

import sys

from benchmarks.processes import compile_kernels, measure, print_machine, print_row, run_cold

SCRIPT = """
import sys, pathlib, torch, transformers
from PIL import Image
files, name = sorted(pathlib.Path(sys.argv[1]).glob("*/*")), sys.argv[2]
processor, model = transformers.AutoImageProcessor.from_pretrained(name), transformers.AutoModel.from_pretrained(name)
with torch.inference_mode():
    for start in range(0, len(files), 32):
        model(**processor([Image.open(file).convert("RGB") for file in files[start : start + 32]], return_tensors="pt"))
"""


def main():
    folder, *names = sys.argv[1:]
    print_machine()
    compile_kernels("--pooling mean")
    print_row("Network", "Script", "Four folds", "Ratio", "Accuracy %", heading=True)
    for name in names or ["microsoft/resnet-50", "google/vit-base-patch16-224", "facebook/dinov2-small"]:
        script = measure(sys.executable, "-c", SCRIPT, folder, name).seconds
        ours = run_cold(folder, f"--descriptor net:{name} --pooling mean --protocol cv:4")
        print_row(name, f"{script:.1f} s", f"{ours.seconds:.1f} s", f"{ours.seconds / script:.2f}", ours.accuracies())


if __name__ == "__main__":
    main()
