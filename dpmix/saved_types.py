"""The only classes that a saved file may hold.

A name here, and the names of its class's fields, are part of the saved format: the class may
move, but the name stays, and a field added later needs a default.
"""

SAVED_TYPES = {
    "Alphabet": "dpmix.sequences.alphabets:Alphabet",
    "Answer": "dpmix.timecourse.summaries.answer:Answer",
    "BoundedSd": "dpmix.distributions:BoundedSd",
    "Brownian": "dpmix.timecourse.curve_priors:Brownian",
    "BrownianWithDrift": "dpmix.timecourse.curve_priors:BrownianWithDrift",
    "ChainState": "dpmix.kernel_types:ChainState",
    "Draws": "dpmix.timecourse.draws:Draws",
    "EmChoice": "dpmix.em.choice:Choice",
    "EmRecord": "dpmix.em.record:Record",
    "Estimate": "dpmix.timecourse.estimate:Estimate",
    "HalfCauchy": "dpmix.distributions:HalfCauchy",
    "Independent": "dpmix.timecourse.curve_priors:Independent",
    "InverseGamma": "dpmix.distributions:InverseGamma",
    "Links": "dpmix.timecourse.summaries.matching:Links",
    "LogNormal": "dpmix.distributions:LogNormal",
    "ModelCheck": "dpmix.timecourse.summaries.model_check:ModelCheck",
    "OrnsteinUhlenbeck": "dpmix.timecourse.curve_priors:OrnsteinUhlenbeck",
    "Prior": "dpmix.timecourse.priors:Prior",
    "Run": "dpmix.timecourse.run:Run",
    "SequenceResult": "dpmix.sequences.result:SequenceResult",
    "Sequences": "dpmix.sequences.data:Sequences",
    "Settings": "dpmix.timecourse.run:Settings",
    "TimeCourseResult": "dpmix.timecourse.result:TimeCourseResult",
    "TimeCourses": "dpmix.timecourse.data:TimeCourses",
    "Transform": "dpmix.timecourse.transforms:Transform",
    "Uniform": "dpmix.distributions:Uniform",
}
