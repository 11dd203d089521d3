"""The names that the page gives to settings."""

EMOTION_NAMES = {
    "other": "平静",
    "like": "喜爱",
    "sadness": "悲伤",
    "disgust": "厌恶",
    "anger": "愤怒",
    "happiness": "开心",
}
POOL_NAMES = {"everyday": "日常语料", "generated": "两个生成模型的候选"}
