"""A small valid model file of each format."""

import gzip
import io

import numpy as np
import safetensors.numpy

import ivtheory as iv
from property_tests.formats.onnx_builder import Builder

NNET = """// Two inputs, one hidden layer.
2,2,1,2,
2,2,1,
0,
-1,0,
4,10,
0.5,5,100,
3,7,20,
0.1,-2,
3,2.5e-1,
1,
-0.2,
1,-1.5,
0.125,
"""


def convolutional_model():
    def ones(*shape):
        return np.ones(shape, np.float32)

    b = Builder(("n", 1, 5, 5))
    x = b.add("Conv", b.add("Pad", "x", [0, 0, 1, 1] * 2), ones(2, 1, 2, 2), strides=[1, 1])
    x = b.add("PRelu", b.add("BatchNormalization", x, *[ones(2)] * 4), 0.5)
    x = b.add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2], pads=[0] * 4)
    x = b.add("ConvTranspose", b.add("AveragePool", x, kernel_shape=[2, 2]), ones(2, 1, 1, 1))
    shape = b.add("Concat", b.add("Slice", b.add("Shape", x), [0], [1]), [-1], axis=0)
    x = b.add("Gemm", b.add("Reshape", x, shape), ones(2, 4), transB=1)
    b.add("Softmax", b.add("Add", x, b.add("Clip", x, 0.0, 6.0)))
    return b.model()


def model_files(folder):
    arrays = {"0.weight": np.ones((2, 3), "f4"), "0.bias": np.ones(2), "2.weight": np.ones((1, 2))}
    plain, packed = io.BytesIO(), io.BytesIO()
    np.savez(plain, **arrays)
    np.savez_compressed(packed, **arrays)
    net = iv.maxmin_network([[["1/3", 2], [0.5, -1]], [[1, 2]]])
    iv.save_network(net, folder / "small.json")
    iv.save_network(iv.Network.from_weights([np.ones((1, 257))]), folder / "packed.json")
    graph = convolutional_model().SerializeToString()
    return {
        "m.onnx": graph,
        "m.onnx.gz": gzip.compress(graph, mtime=0),
        "m.nnet": NNET.encode(),
        "m.npz": plain.getvalue(),
        "packed.npz": packed.getvalue(),
        "m.safetensors": safetensors.numpy.save(arrays),
        "m.json": (folder / "small.json").read_bytes(),
        "packed.json": (folder / "packed.json").read_bytes(),
    }
