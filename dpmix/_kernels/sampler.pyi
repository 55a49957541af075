from dpmix.reference.sampler import Sampler as Sampler  # the two backends have one face
