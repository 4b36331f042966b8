# The JackRabbot rig that recorded JRDB, in the schema of docs/conventions.md.
#
# The figures are those published with JRDB by Stanford University and Monash University
# (Martín-Martín et al., "JRDB: A Dataset and Benchmark of Egocentric Robot Visual Perception of
# Humans in Built Environments", TPAMI 2021), converted to metres and to the ego frame.
version: 1

cameras:
  image_0:
    width: 752
    height: 480
    fx: 476.71
    fy: 479.505
    cx: 350.738
    cy: 209.532
    distortion: [-0.336591, 0.159742, 0.00012697, -0.0000722557, -0.0461953]
    position: [0.0569174, 0.0001857, 0.05829]
    rotation:
      - [0.003402928, -0.00000682, 0.99999421]
      - [-0.999993996, 0.000654519, 0.003402932]
      - [-0.000654539, -0.999999786, -0.000004592]
  image_2:
    width: 752
    height: 480
    fx: 483.254
    fy: 485.78
    cx: 365.33
    cy: 210.953
    distortion: [-0.335073, 0.151959, -0.000232061, 0.00032014, -0.0396825]
    position: [0.0167806, -0.0492933, 0.0583943]
    rotation:
      - [-0.952083857, -0.005859629, 0.305780959]
      - [-0.305705983, -0.011039599, -0.952061962]
      - [0.008954429, -0.999921893, 0.0087193]
  image_4:
    width: 752
    height: 480
    fx: 483.911
    fy: 486.466
    cx: 355.144
    cy: 223.026
    distortion: [-0.338469, 0.156256, -0.000385467, 0.000295485, -0.0401965]
    position: [-0.0385914, -0.0280451, 0.0552617]
    rotation:
      - [-0.590629385, 0.01119402, -0.806865307]
      - [0.806827731, -0.0087047, -0.590722643]
      - [-0.013636081, -0.999899456, -0.003890394]
  image_6:
    width: 752
    height: 480
    fx: 475.807
    fy: 478.371
    cx: 339.53
    cy: 188.481
    distortion: [-0.330848, 0.14747, 0.0000859247, 0.000262599, -0.0385311]
    position: [-0.0389293, 0.0246662, 0.0553597]
    rotation:
      - [0.584573661, -0.005147459, -0.811324312]
      - [0.811333588, -0.000460706, 0.584583267]
      - [-0.003382901, -0.999986646, 0.003906989]
  image_8:
    width: 752
    height: 480
    fx: 485.046
    fy: 488.185
    cx: 368.864
    cy: 208.215
    distortion: [-0.34064, 0.168338, 0.000147292, 0.000229372, -0.0516133]
    position: [0.017713, 0.0532191, 0.057223]
    rotation:
      - [0.950645459, 0.000428942, 0.31027895]
      - [-0.310275096, 0.006486856, 0.950624682]
      - [-0.001604972, -0.999978868, 0.006299791]

lidars:
  upper_velodyne:  # Turned 0.085 rad to the left.
    position: [0, 0, 0.33529]
    rotation:
      - [0.996389675, -0.084897683, 0]
      - [0.084897683, 0.996389675, 0]
      - [0, 0, 1]
  lower_velodyne:
    position: [0, 0, -0.13511]
    rotation:
      - [1, 0, 0]
      - [0, 1, 0]
      - [0, 0, 1]

# Not published: measured on the scans.
floor: -0.93

# Not published: these reproduce the official panoramas (see docs/panoramas.md). The height of the
# ring of cameras, half the gap between the rig's two rings, is uncertain by a few centimetres.
panorama:
  width: 3760
  height: 480
  cx: 1879
  cy: 199.43
  fy: 514.41
  radius: 1.7
  position: [0, 0, 0.062]
  rotation:
    - [0, 0, 1]
    - [-1, 0, 0]
    - [0, -1, 0]
