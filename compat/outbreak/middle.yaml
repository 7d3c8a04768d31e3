Scene: epidemic
Format: 1
Entities:
  - Entity: 1
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 0
    Neighbours: [1, 2, 89, 118, 119]
  - Entity: 2
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 1
    Neighbours: [0, 2, 3, 112, 119]
  - Entity: 3
    Muted: [Exposure]
    Health: Infectious
    Key: 2
    Neighbours: [0, 1, 3, 4]
  - Entity: 4
    Muted: [Exposure]
    Health: Infectious
    Key: 3
    Neighbours: [1, 2, 4, 5, 40, 92, 114]
  - Entity: 5
    Muted: [Exposure]
    Health: Infectious
    Key: 4
    Neighbours: [2, 3, 5, 6]
  - Entity: 6
    Muted: [Exposure]
    Health: Infectious
    Key: 5
    Neighbours: [3, 4, 6, 7]
  - Entity: 7
    Muted: [Exposure]
    Health: Infectious
    Key: 6
    Neighbours: [4, 5, 7, 8]
  - Entity: 8
    Muted: [Exposure]
    Health: Infectious
    Key: 7
    Neighbours: [5, 6, 8, 9]
  - Entity: 9
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 8
    Neighbours: [6, 7, 9, 10, 97]
  - Entity: 10
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 9
    Neighbours: [7, 8, 10, 11]
  - Entity: 11
    Muted: [Day, Exposure]
    Health: Recovered
    IndexCase: {}
    Key: 10
    Neighbours: [8, 9, 11, 12]
  - Entity: 12
    Muted: [Exposure]
    Health: Infectious
    Key: 11
    Neighbours: [9, 10, 12, 13]
  - Entity: 13
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 12
    Neighbours: [10, 11, 13, 14, 62]
  - Entity: 14
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 13
    Neighbours: [11, 12, 14, 15, 115]
  - Entity: 15
    Muted: [Exposure]
    Health: Infectious
    Key: 14
    Neighbours: [12, 13, 15, 16]
  - Entity: 16
    Muted: [Exposure]
    Health: Infectious
    Key: 15
    Neighbours: [13, 14, 16, 17, 32]
  - Entity: 17
    Muted: [Exposure]
    Health: Infectious
    Key: 16
    Neighbours: [14, 15, 17, 18]
  - Entity: 18
    Muted: [Exposure]
    Health: Infectious
    Key: 17
    Neighbours: [15, 16, 18, 19, 72]
  - Entity: 19
    Muted: [Day]
    Health: Susceptible
    Key: 18
    Neighbours: [16, 17, 19, 20]
  - Entity: 20
    Muted: [Day]
    Health: Susceptible
    Key: 19
    Neighbours: [17, 18, 20, 21]
  - Entity: 21
    Muted: [Day]
    Health: Susceptible
    Key: 20
    Neighbours: [18, 19, 21, 22]
  - Entity: 22
    Muted: [Day]
    Health: Susceptible
    Key: 21
    Neighbours: [19, 20, 22, 23]
  - Entity: 23
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 22
    Neighbours: [20, 21, 23, 24]
  - Entity: 24
    Muted: [Exposure]
    Health: Infectious
    Key: 23
    Neighbours: [21, 22, 24, 25]
  - Entity: 25
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 24
    Neighbours: [22, 23, 25, 26]
  - Entity: 26
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 25
    Neighbours: [23, 24, 26, 27]
  - Entity: 27
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 26
    Neighbours: [24, 25, 27, 28, 100]
  - Entity: 28
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 27
    Neighbours: [25, 26, 28, 29, 54]
  - Entity: 29
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 28
    Neighbours: [26, 27, 29, 30, 67, 97]
  - Entity: 30
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 29
    Neighbours: [27, 28, 30, 31, 44, 75, 86]
  - Entity: 31
    Muted: [Day, Exposure]
    Health: Recovered
    IndexCase: {}
    Key: 30
    Neighbours: [28, 29, 31, 32]
  - Entity: 32
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 31
    Neighbours: [29, 30, 32, 33]
  - Entity: 33
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 32
    Neighbours: [15, 30, 31, 33, 34]
  - Entity: 34
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 33
    Neighbours: [31, 32, 34, 35]
  - Entity: 35
    Muted: [Exposure]
    Health: Infectious
    Key: 34
    Neighbours: [32, 33, 35, 36, 57]
  - Entity: 36
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 35
    Neighbours: [33, 34, 36, 37]
  - Entity: 37
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 36
    Neighbours: [34, 35, 37, 38]
  - Entity: 38
    Muted: [Exposure]
    Health: Infectious
    Key: 37
    Neighbours: [35, 36, 38, 39, 58]
  - Entity: 39
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 38
    Neighbours: [36, 37, 39, 40]
  - Entity: 40
    Muted: [Exposure]
    Health: Infectious
    Key: 39
    Neighbours: [37, 38, 40, 41]
  - Entity: 41
    Muted: [Day]
    Health: Susceptible
    Key: 40
    Neighbours: [3, 38, 39, 41, 42]
  - Entity: 42
    Muted: [Exposure]
    Health: Infectious
    Key: 41
    Neighbours: [39, 40, 42, 43]
  - Entity: 43
    Muted: [Exposure]
    Health: Infectious
    Key: 42
    Neighbours: [40, 41, 43, 44]
  - Entity: 44
    Muted: [Exposure]
    Health: Infectious
    Key: 43
    Neighbours: [41, 42, 44, 45]
  - Entity: 45
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 44
    Neighbours: [29, 42, 43, 45, 46]
  - Entity: 46
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 45
    Neighbours: [43, 44, 46, 47]
  - Entity: 47
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 46
    Neighbours: [44, 45, 47, 48]
  - Entity: 48
    Muted: [Exposure]
    Health: Infectious
    Key: 47
    Neighbours: [45, 46, 48, 49]
  - Entity: 49
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 48
    Neighbours: [46, 47, 49, 50, 83, 87]
  - Entity: 50
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 49
    Neighbours: [47, 48, 50, 51, 106]
  - Entity: 51
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 50
    Neighbours: [48, 49, 51, 52]
  - Entity: 52
    Muted: [Exposure]
    Health: Infectious
    Key: 51
    Neighbours: [49, 50, 52, 53]
  - Entity: 53
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 52
    Neighbours: [50, 51, 53, 54]
  - Entity: 54
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 53
    Neighbours: [51, 52, 54, 55]
  - Entity: 55
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 54
    Neighbours: [27, 52, 53, 55, 56]
  - Entity: 56
    Muted: [Day]
    Health: Susceptible
    Key: 55
    Neighbours: [53, 54, 56, 57, 77]
  - Entity: 57
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 56
    Neighbours: [54, 55, 57, 58, 97]
  - Entity: 58
    Muted: [Exposure]
    Health: Infectious
    Key: 57
    Neighbours: [34, 55, 56, 58, 59, 60]
  - Entity: 59
    Muted: [Exposure]
    Health: Infectious
    Key: 58
    Neighbours: [37, 56, 57, 59, 60]
  - Entity: 60
    Muted: [Exposure]
    Health: Infectious
    Key: 59
    Neighbours: [57, 58, 60, 61]
  - Entity: 61
    Muted: [Day]
    Health: Susceptible
    Key: 60
    Neighbours: [57, 58, 59, 61, 62]
  - Entity: 62
    Muted: [Day]
    Health: Susceptible
    Key: 61
    Neighbours: [59, 60, 62, 63]
  - Entity: 63
    Muted: [Day]
    Health: Susceptible
    Key: 62
    Neighbours: [12, 60, 61, 63, 64]
  - Entity: 64
    Muted: [Exposure]
    Health: Infectious
    Key: 63
    Neighbours: [61, 62, 64, 65, 70, 97]
  - Entity: 65
    Muted: [Exposure]
    Health: Infectious
    Key: 64
    Neighbours: [62, 63, 65, 66]
  - Entity: 66
    Muted: [Day]
    Health: Susceptible
    Key: 65
    Neighbours: [63, 64, 66, 67]
  - Entity: 67
    Muted: [Exposure]
    Health: Infectious
    Key: 66
    Neighbours: [64, 65, 67, 68]
  - Entity: 68
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 67
    Neighbours: [28, 65, 66, 68, 69]
  - Entity: 69
    Muted: [Exposure]
    Health: Infectious
    Key: 68
    Neighbours: [66, 67, 69, 70]
  - Entity: 70
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 69
    Neighbours: [67, 68, 70, 71, 83]
  - Entity: 71
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 70
    Neighbours: [63, 68, 69, 71, 72]
  - Entity: 72
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 71
    Neighbours: [69, 70, 72, 73]
  - Entity: 73
    Muted: [Exposure]
    Health: Infectious
    Key: 72
    Neighbours: [17, 70, 71, 73, 74]
  - Entity: 74
    Muted: [Exposure]
    Health: Infectious
    Key: 73
    Neighbours: [71, 72, 74, 75]
  - Entity: 75
    Muted: [Exposure]
    Health: Infectious
    Key: 74
    Neighbours: [72, 73, 75, 76]
  - Entity: 76
    Muted: [Exposure]
    Health: Infectious
    Key: 75
    Neighbours: [29, 73, 74, 76, 77]
  - Entity: 77
    Muted: [Day]
    Health: Susceptible
    Key: 76
    Neighbours: [74, 75, 77, 78]
  - Entity: 78
    Muted: [Day]
    Health: Susceptible
    Key: 77
    Neighbours: [55, 75, 76, 78, 79]
  - Entity: 79
    Muted: [Day]
    Health: Susceptible
    Key: 78
    Neighbours: [76, 77, 79, 80]
  - Entity: 80
    Muted: [Day]
    Health: Susceptible
    Key: 79
    Neighbours: [77, 78, 80, 81]
  - Entity: 81
    Muted: [Day]
    Health: Susceptible
    Key: 80
    Neighbours: [78, 79, 81, 82]
  - Entity: 82
    Muted: [Exposure]
    Health: Infectious
    Key: 81
    Neighbours: [79, 80, 82, 83]
  - Entity: 83
    Muted: [Exposure]
    Health: Infectious
    Key: 82
    Neighbours: [80, 81, 83, 84]
  - Entity: 84
    Muted: [Exposure]
    Health: Infectious
    Key: 83
    Neighbours: [48, 69, 81, 82, 84, 85]
  - Entity: 85
    Muted: [Exposure]
    Health: Infectious
    Key: 84
    Neighbours: [82, 83, 85, 86]
  - Entity: 86
    Muted: [Exposure]
    Health: Infectious
    Key: 85
    Neighbours: [83, 84, 86, 87]
  - Entity: 87
    Muted: [Exposure]
    Health: Infectious
    Key: 86
    Neighbours: [29, 84, 85, 87, 88]
  - Entity: 88
    Muted: [Day, Exposure]
    Health: Recovered
    IndexCase: {}
    Key: 87
    Neighbours: [48, 85, 86, 88, 89]
  - Entity: 89
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 88
    Neighbours: [86, 87, 89, 90]
  - Entity: 90
    Muted: [Exposure]
    Health: Infectious
    Key: 89
    Neighbours: [0, 87, 88, 90, 91]
  - Entity: 91
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 90
    Neighbours: [88, 89, 91, 92]
  - Entity: 92
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 91
    Neighbours: [89, 90, 92, 93]
  - Entity: 93
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 92
    Neighbours: [3, 90, 91, 93, 94, 102]
  - Entity: 94
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 93
    Neighbours: [91, 92, 94, 95]
  - Entity: 95
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 94
    Neighbours: [92, 93, 95, 96]
  - Entity: 96
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 95
    Neighbours: [93, 94, 96, 97]
  - Entity: 97
    Muted: [Exposure]
    Health: Infectious
    Key: 96
    Neighbours: [94, 95, 97, 98]
  - Entity: 98
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 97
    Neighbours: [8, 28, 56, 63, 95, 96, 98, 99]
  - Entity: 99
    Muted: [Exposure]
    Health: Infectious
    Key: 98
    Neighbours: [96, 97, 99, 100]
  - Entity: 100
    Muted: [Day]
    Health: Susceptible
    Key: 99
    Neighbours: [97, 98, 100, 101]
  - Entity: 101
    Muted: [Exposure]
    Health: Infectious
    Key: 100
    Neighbours: [26, 98, 99, 101, 102]
  - Entity: 102
    Muted: [Day]
    Health: Susceptible
    Key: 101
    Neighbours: [99, 100, 102, 103]
  - Entity: 103
    Muted: [Day]
    Health: Susceptible
    Key: 102
    Neighbours: [92, 100, 101, 103, 104, 108]
  - Entity: 104
    Muted: [Day]
    Health: Susceptible
    Key: 103
    Neighbours: [101, 102, 104, 105]
  - Entity: 105
    Muted: [Exposure]
    Health: Infectious
    Key: 104
    Neighbours: [102, 103, 105, 106]
  - Entity: 106
    Muted: [Exposure]
    Health: Infectious
    Key: 105
    Neighbours: [103, 104, 106, 107]
  - Entity: 107
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 106
    Neighbours: [49, 104, 105, 107, 108]
  - Entity: 108
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 107
    Neighbours: [105, 106, 108, 109]
  - Entity: 109
    Muted: [Day]
    Health: Susceptible
    Key: 108
    Neighbours: [102, 106, 107, 109, 110]
  - Entity: 110
    Muted: [Day]
    Health: Susceptible
    Key: 109
    Neighbours: [107, 108, 110, 111]
  - Entity: 111
    Muted: [Day]
    Health: Susceptible
    Key: 110
    Neighbours: [108, 109, 111, 112]
  - Entity: 112
    Muted: [Day]
    Health: Susceptible
    Key: 111
    Neighbours: [109, 110, 112, 113]
  - Entity: 113
    Muted: [Exposure]
    Health: Infectious
    Key: 112
    Neighbours: [1, 110, 111, 113, 114]
  - Entity: 114
    Muted: [Exposure]
    Health: Infectious
    Key: 113
    Neighbours: [111, 112, 114, 115]
  - Entity: 115
    Muted: [Exposure]
    Health: Infectious
    Key: 114
    Neighbours: [3, 112, 113, 115, 116]
  - Entity: 116
    Muted: [Day, Exposure]
    Health: Recovered
    Key: 115
    Neighbours: [13, 113, 114, 116, 117]
  - Entity: 117
    Muted: [Exposure]
    Health: Infectious
    Key: 116
    Neighbours: [114, 115, 117, 118]
  - Entity: 118
    Muted: [Exposure]
    Health: Infectious
    Key: 117
    Neighbours: [115, 116, 118, 119]
  - Entity: 119
    Muted: [Exposure]
    Health: Infectious
    Key: 118
    Neighbours: [0, 116, 117, 119]
  - Entity: 120
    Muted: [Exposure]
    Health: Infectious
    Key: 119
    Neighbours: [0, 1, 117, 118]
