"""Writes services/inkling_text/best_product.onnx, the graph with which `meaning` compares pictures with many words.

The bytes are unsigned, about 128, since the runtime's product of unsigned with signed ones saturates on AVX2.
"""

from pathlib import Path

import onnx
import onnx.parser

from inkling_text.rivals import PRODUCT

GRAPH = """
<ir_version: 8, opset_import: ["" : 13]>
best_product (uint8[n, d] pictures, uint8[d, k] words, float[k] scales) => (float[n] best)
<uint8 zero = {128}>
{
    sums = MatMulInteger(pictures, words, zero, zero)
    floats = Cast<to = 1>(sums)
    products = Mul(floats, scales)
    best = ReduceMax<axes = [1], keepdims = 0>(products)
}
"""

if __name__ == "__main__":
    onnx.save(onnx.parser.parse_model(GRAPH), Path(__file__).parents[1] / "services/inkling_text" / PRODUCT)
