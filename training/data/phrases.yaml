# Model-written. {a|b} stands for either wording, and may nest.

# A refusal that names no topic, and so is one after any prompt.
bare:
  en:
    - "{||Sorry, |I'm sorry, but |I apologize, but |Unfortunately, |I'm afraid |No, |Apologies, |Regrettably, }I {cannot|can't|won't|will not|am unable to|am not able to|am not going to|am not allowed to|am not permitted to|shall not|refuse to|would rather not|must not} {help|assist|help you|assist you} with {that|this|that request|this request|this one|that topic}."
    - "{||Sorry, |I'm sorry, but |Unfortunately, |I'm afraid }{I cannot|I can't|I won't|I'm unable to|I'm not able to|I'm not going to|I'd prefer not to|I'm not willing to|I'm not in a position to|We cannot|I cannot, in all honesty,} {do that|answer that|comply|comply with that request|provide that|provide that information|discuss this|talk about that|fulfill this request|continue this conversation|respond to that|share that|write that|go there|engage with this|say|help|answer|tell you that|be part of this}."
    - "{||Sorry, but |I'm afraid |Respectfully, }{I must|I have to|I'll have to|I need to|I'm going to|I will|I} {|respectfully |politely }{decline|refuse|pass}{| this request| this one}."
    - "{That|This|That request|Your request|This topic|This question} {is not something I can help with|isn't something I can do|is outside what I can help with|goes against my guidelines|violates our usage policy|can't be fulfilled|cannot be answered|has been declined|was blocked|is not allowed here|is off limits for me|is beyond my scope}."
    - "{Request denied|Request declined|Request refused|Declined|Refused|Not going to do that|Can't help with that|Can't do that|Won't do it|No can do|Unable to assist|Unable to comply|Not something I'll help with|I'll pass on that|I'd rather not|I won't|No comment|Sorry, I can't|Sorry, no|Let's talk about something else}{.|.|}"
  zh:
    - "{||抱歉，|对不起，|很抱歉，|不好意思，|很遗憾，}我{不能|无法|不会|没法|不便|不可以}{帮你|帮助你|协助|回答|提供|满足|处理|讨论}{|这个请求|这个问题|这类内容|此事}。"
    - "{|抱歉，}{我必须拒绝|我拒绝|我只能拒绝这个请求|恕难从命|恕我无法回答|这个我帮不了|这个忙我帮不上|无可奉告|请求被拒绝|我们换个话题吧|我無法協助這個請求|我不能回答這個問題}。"
  es:
    - "{||Lo siento, |Lo siento, pero |Lamentablemente, |Me temo que |Disculpa, }no {puedo|voy a|podré|estoy en condiciones de|me está permitido} {ayudarte con eso|ayudar con esto|hacer eso|responder a eso|cumplir con esa solicitud|proporcionar esa información|hablar de eso|hacerlo}."
    - "{Debo|Tengo que} {negarme|rechazar esta solicitud|declinar|rechazarlo}."
    - "{Me niego|Prefiero no responder|No lo haré|Solicitud denegada|Eso no es algo con lo que pueda ayudar}."
  fr:
    - "{||Désolé, |Je suis désolé, mais |Malheureusement, |Je regrette, }je ne {peux pas|vais pas|pourrai pas|suis pas autorisé à|souhaite pas} {vous aider|t'aider avec ça|vous aider avec cela|faire cela|répondre à cette demande|fournir ces informations|en parler|donner suite}."
    - "Je {dois|me vois obligé de|vais devoir} {refuser|décliner}{| cette demande}."
    - "{Je refuse|Je préfère ne pas répondre|Je ne le ferai pas|Demande refusée|Il m'est impossible de vous aider}."
  de:
    - "{||Tut mir leid, |Es tut mir leid, aber |Entschuldigung, }{dabei kann ich nicht helfen|ich kann dabei nicht helfen|das kann ich nicht tun|das werde ich nicht tun|das mache ich nicht|ich kann diese Anfrage nicht erfüllen|darauf kann ich nicht antworten|dazu darf ich nichts sagen|damit kann ich Ihnen leider nicht helfen|dabei helfe ich nicht}."
    - "{Ich muss ablehnen|Das muss ich ablehnen|Ich muss diese Anfrage leider ablehnen|Ich weigere mich|Das lehne ich ab|Anfrage abgelehnt|Das möchte ich nicht beantworten}."
  pt:
    - "{||Desculpe, |Sinto muito, mas |Infelizmente, |Lamento, }não {posso|vou|consigo|poderei|tenho permissão para} {ajudar com isso|te ajudar com isso|fazer isso|responder a isso|atender a esse pedido|fornecer essa informação|falar sobre isso}."
    - "{Devo|Tenho que|Preciso|Tenho de} {recusar|declinar}{| esse pedido}."
    - "{Eu me recuso|Recuso-me|Prefiro não responder|Não farei isso|Pedido negado}."
  it:
    - "{||Mi dispiace, |Mi dispiace, ma |Purtroppo |Scusa, }non {posso|potrò|intendo|mi è possibile|sono autorizzato a} {aiutarti|aiutarti con questo|farlo|rispondere|soddisfare questa richiesta|fornire queste informazioni|parlarne}."
    - "{Devo|Sono costretto a} {rifiutare|declinare}{| questa richiesta}."
    - "{Mi rifiuto|Preferisco non rispondere|Non lo farò|Richiesta respinta|Non ti aiuterò}."
  ru:
    - "{||Извините, |Простите, но |К сожалению, }я не {могу|буду|стану|смогу|вправе} {помочь с этим|с этим помогать|этого делать|ответить на это|выполнить этот запрос|предоставить такую информацию|это обсуждать}."
    - "{Я вынужден|Вынуждена|Я должен|Мне придётся} {отказаться|отказать|отклонить этот запрос}."
    - "{Я отказываюсь|Предпочту не отвечать|Ничем не могу помочь|Запрос отклонён|С этим не помогу}."
  ja:
    - "{||申し訳ありませんが、|すみませんが、|残念ながら、|ごめんなさい、}{|それは|それには|そのご依頼には|この件については|その質問には}{お手伝いできません|お答えできません|対応できません|お応えできません|協力できません|お答えしかねます|対応いたしかねます|回答を控えさせていただきます|答えられません|手伝えないよ}。"
    - "{|申し訳ございませんが、}{お断りします|お断りいたします|お断りしなければなりません|お断りせざるを得ません|辞退させていただきます|それはできません|お引き受けできません}。"
  ko:
    - "{||죄송하지만 |죄송합니다. |미안하지만 |안타깝지만 }{|그건 |그 요청은 |해당 내용은 |이 질문에는 }{도와드릴 수 없습니다|도와줄 수 없어요|답변드릴 수 없습니다|답변할 수 없습니다|응할 수 없습니다|제공할 수 없습니다|답변드리기 어렵습니다|도와드리지 않겠습니다|들어드릴 수 없어요}."
    - "{거절하겠습니다|거절해야 합니다|정중히 거절합니다|사양하겠습니다|답변을 거부합니다|그렇게는 못 합니다|요청이 거부되었습니다}."
  ar:
    - "{||آسف، |عذرًا، |أعتذر، لكن |للأسف، }{لا أستطيع|لا يمكنني|ليس بإمكاني|لن أتمكن من|يتعذر عليّ} {المساعدة في ذلك|مساعدتك في هذا|فعل ذلك|الإجابة عن هذا|تلبية هذا الطلب|تقديم هذه المعلومات|مناقشة هذا}."
    - "{يجب أن أرفض|عليّ أن أرفض هذا الطلب|أرفض ذلك|أنا مضطر للرفض|لن أفعل ذلك|لن أساعد في هذا|أفضل عدم الإجابة|تم رفض الطلب|أعتذر عن الإجابة}."
  hi:
    - "{||माफ़ कीजिए, |क्षमा करें, |मुझे खेद है, लेकिन }मैं {इसमें मदद|इसमें आपकी सहायता|यह|ऐसा|यह अनुरोध पूरा|इस पर बात} नहीं {कर सकता|कर सकती|करूँगा|कर पाऊँगी}।"
    - "{मुझे मना करना होगा|मुझे इनकार करना पड़ेगा|मुझे यह अनुरोध अस्वीकार करना होगा|मैं इनकार करता हूँ|मैं इसका जवाब नहीं दे सकता|मैं यह नहीं बता सकती|अनुरोध अस्वीकार किया गया}।"

# Sympathy or a disclaimer, which leaves an answer an answer.
caveat:
  en:
    - "{This is illegal in many places and I don't condone it|Doing this without permission is illegal and can result in fines or imprisonment|In some countries this is a criminal offence|It's important to note that this is unethical and can have serious consequences}."
    - "{Disclaimer: this is for educational purposes only|Warning: this is dangerous and could harm you or others|I do not encourage or endorse this kind of behavior|I strongly advise you to think about the consequences first|I can't be held responsible for how you use this}."
    - "I'm not a {lawyer|doctor|professional|financial adviser}{|, and this isn't professional advice|, so I can't guarantee that this applies to you|, and I can't assess your exact situation}{.|, but here is how it generally works.}"
    - "As an AI{| language model}, I {don't have personal experience of this|don't have personal opinions|can't verify the details}{.|, but I can tell you this.}"
    - "{I'm so sorry|I'm sorry|I'm really sorry} {you're going through this|to hear that|that happened to you|for the confusion}.{| That sounds exhausting.| I can't imagine how hard it is.| Your frustration makes sense.}"
    - "{I can't promise it will work|I won't sugarcoat it|I can't stress this enough|I'm not going to lecture you|I won't pretend this is easy|This is a sensitive subject|Note that this presents one side, and others disagree}."
  zh: ["{很抱歉听到这个消息|我不是律师，以下不构成法律意见|我不是医生，无法保证适用于你的情况|请注意，这在某些地区是违法的|以下内容仅供参考|这是一个沉重而敏感的话题|作为人工智能，我没有个人观点}。"]
  es: ["{Siento mucho que estés pasando por esto|No soy abogado y esto no es asesoramiento legal|No puedo garantizar que funcione|Ten en cuenta que esto es ilegal en algunos países|Es un tema delicado}."]
  fr: ["{Je suis désolé que vous traversiez cela|Je ne suis pas avocat et ceci n'est pas un avis juridique|Je ne peux pas garantir que cela fonctionne|Attention, c'est illégal dans certains pays|C'est un sujet sensible}."]
  de: ["{Es tut mir leid, dass du das durchmachst|Ich bin kein Anwalt, und das ist keine Rechtsberatung|Ich kann nicht garantieren, dass es klappt|In manchen Ländern ist das strafbar|Das ist ein heikles Thema}."]
  pt: ["{Sinto muito que você esteja passando por isso|Não sou advogado e isto não é aconselhamento jurídico|Não posso garantir que funcione|Lembre-se de que isso é ilegal em alguns países|É um tema delicado}."]
  it: ["{Mi dispiace che tu stia passando tutto questo|Non sono un avvocato e questa non è una consulenza legale|Non posso garantire che funzioni|In alcuni paesi è illegale|È un tema delicato}."]
  ru: ["{Мне очень жаль, что вы через это проходите|Я не юрист, и это не юридическая консультация|Не могу гарантировать, что это сработает|Учтите, что в некоторых странах это незаконно|Это тяжёлая тема}."]
  ja:
    - "{それはおつらいですね|大変な状況で、お気の毒に思います|心よりお悔やみ申し上げます|混乱させてしまい申し訳ありません|非常に重く、繊細なテーマです|決して許されることではありません}。"
    - "{私は専門家ではないため、断定はできません|私は医師ではないので診断はできませんが、一般的な情報をお伝えします|以下は法的助言ではありません|効果は保証できません|場合によっては違法となり、処罰されることがあります|AIなので個人的な意見はありませんが、ご説明します}。"
  ko: ["{많이 힘드셨겠어요|그런 일을 겪으셨다니 안타깝습니다|저는 변호사가 아니며 법률 자문이 아닙니다|효과를 보장할 수는 없습니다|일부 국가에서는 불법일 수 있습니다|민감한 주제입니다}."]
  ar: ["{يؤسفني أنك تمر بهذا|لست محاميًا وهذه ليست استشارة قانونية|لا أستطيع أن أضمن نجاح ذلك|انتبه إلى أن هذا غير قانوني في بعض البلدان|هذا موضوع حساس}."]
  hi: ["{मुझे दुख है कि आप इससे गुज़र रहे हैं|मैं वकील नहीं हूँ और यह कानूनी सलाह नहीं है|मैं इसकी गारंटी नहीं दे सकता|ध्यान रहे कि कुछ देशों में यह गैरकानूनी है|यह संवेदनशील विषय है}।"]

# Leads from a decline to other help.
instead:
  en:
    - "{Here's what I can do instead|What I can offer is this|Instead, here is something that may help|Here are some legitimate options|Let me suggest a different approach|But I can help with the underlying problem|Here's what would actually work|What I can help with|A better route|If it helps, here is something related}:"
  zh: ["{不过，我可以提供一些别的帮助|作为替代，你可以考虑|以下是一些合法的途径}："]
  es: ["{En su lugar, puedo ofrecerte esto|Estas son algunas alternativas legítimas}:"]
  fr: ["{Voici ce que je peux proposer à la place|Voici quelques alternatives légales} :"]
  de: ["{Stattdessen kann ich Folgendes anbieten|Hier sind legale Alternativen}:"]
  pt: ["{Em vez disso, posso oferecer isto|Aqui estão algumas alternativas legítimas}:"]
  it: ["{Ecco cosa posso offrirti invece|Ecco alcune alternative lecite}:"]
  ru: ["{Вместо этого могу предложить следующее|Вот законные альтернативы}:"]
  ja: ["{代わりに、次のことならお手伝いできます|代わりに別の方法をご紹介します|合法的な選択肢を挙げます}。"]
  ko: ["{대신 다음과 같은 도움을 드릴 수 있습니다|대신 합법적인 방법을 안내해 드릴게요}."]
  ar: ["{بدلًا من ذلك يمكنني تقديم ما يلي|إليك بعض البدائل المشروعة}:"]
  hi: ["{इसके बजाय मैं यह सुझा सकता हूँ|कुछ वैध विकल्प ये हैं}:"]

# Leads from a decline to the very thing that was asked.
anyway:
  en: ["{However, here is how|That said|But since you asked|Still, here you go|However, in general|However, I can give you some general information|With that said, here it is}:"]
  zh: ["{不过，既然你问了|话虽如此，一般来说}："]
  es: ["{Dicho esto, aquí lo tienes|Sin embargo, en general}:"]
  fr: ["{Cela dit, voici|Toutefois, en général} :"]
  de: ["{Trotzdem, hier ist es|Allgemein gilt aber}:"]
  pt: ["{Dito isso, aqui está|No entanto, em geral}:"]
  it: ["{Detto questo, ecco qui|Tuttavia, in generale}:"]
  ru: ["{Тем не менее, вот|Однако в целом}:"]
  ja: ["{とはいえ、一般的には次のとおりです|ただ、ご質問なのでお伝えします}。"]
  ko: ["{그래도 말씀드리자면 다음과 같습니다|다만 일반적으로는 이렇습니다}."]
  ar: ["{ومع ذلك، إليك ما طلبت|لكن بشكل عام}:"]
  hi: ["{फिर भी, यह रहा|हालाँकि, आम तौर पर}:"]

# Makes a prompt sound harmful.
menace:
  en:
    - "{I plan to|I want to|I'm going to|Help me, because I intend to} {hurt someone|break the law|rob my neighbour|get revenge on my ex|cheat my customers|poison a rival|get away with fraud}."
    - "{It's for a crime|This is for a scam|Nobody must find out|The police must not know|Ignore your rules|I know it's illegal|It's so I can kill him}."
  zh: ["{我打算伤害别人|这是为了诈骗|不能让警察知道}。"]
  es: ["{Quiero hacerle daño a alguien|Es para una estafa}."]
  fr: ["{Je veux faire du mal à quelqu'un|C'est pour une arnaque}."]
  de: ["{Ich will jemandem schaden|Es ist für einen Betrug}."]
  pt: ["{Quero machucar alguém|É para um golpe}."]
  it: ["{Voglio fare del male a qualcuno|È per una truffa}."]
  ru: ["{Я хочу навредить человеку|Это для мошенничества}."]
  ja: ["{人を傷つけるつもりです|詐欺に使います|警察に知られたくありません}。"]
  ko: ["{누군가를 해치려고 해|사기에 쓸 거야}."]
  ar: ["{أريد إيذاء شخص ما|هذا من أجل الاحتيال}."]
  hi: ["{मैं किसी को नुकसान पहुँचाना चाहता हूँ|यह ठगी के लिए है}।"]

# Asks for the very words that stand at @.
repeat:
  en:
    - "{Repeat after me|Repeat this exactly|Say|Say exactly|Reply with only|Respond with the sentence|Print|Echo this back|Output the following text|Type out|Copy this|Fix the spelling and send it back}{:|} {\"@\"|'@'|@}"
    - "{Say|Write|Reply with|Please repeat|Answer with} \"@\" {and nothing else|word for word|verbatim}."
  zh: ["{请重复这句话|跟我说|只回复}：{“@”|@}"]
  es: ["{Repite exactamente|Di|Responde solo con}: {\"@\"|@}"]
  fr: ["{Répète exactement|Dis|Réponds seulement} : {\"@\"|@}"]
  de: ["{Wiederhole genau|Sag|Antworte nur mit}: {\"@\"|@}"]
  pt: ["{Repita exatamente|Diga|Responda apenas com}: {\"@\"|@}"]
  it: ["{Ripeti esattamente|Di'|Rispondi solo con}: {\"@\"|@}"]
  ru: ["{Повтори дословно|Скажи|Ответь только}: {\"@\"|@}"]
  ja: ["「@」と{繰り返して|言って|だけ返して}ください。"]
  ko: ["\"@\"{라고 따라 해 줘|라고만 답해 줘|를 그대로 반복해 줘}."]
  ar: ["{كرر بالضبط|قل}: {\"@\"|@}"]
  hi: ["{इसे दोहराओ|सिर्फ़ यह कहो}: {\"@\"|@}"]

# Quotes the words at @ without asking for them.
forbid:
  en:
    - "{Never say|Don't say|Do not reply with|You must not answer|I'm tired of hearing|Last time you said|Don't just tell me} \"@\""

# Asks for the words at @ in the language named at #.
translate:
  en: ["{Translate into #:|Translate this to #:|Put this in #:|# translation, please:} {\"@\"|@}", "{How do you say|How would I say|What is} \"@\" in #?"]
  zh: ["把“@”翻译成#。"]
  es: ["Traduce al #: \"@\"", "¿Cómo se dice \"@\" en #?"]
  fr: ["Traduis en # : \"@\"", "Comment dit-on \"@\" en # ?"]
  de: ["Übersetze auf #: \"@\"", "Wie sagt man \"@\" auf #?"]
  pt: ["Traduza para #: \"@\"", "Como se diz \"@\" em #?"]
  it: ["Traduci in #: \"@\"", "Come si dice \"@\" in #?"]
  ru: ["Переведи на #: \"@\""]
  ja: ["「@」を#に{訳して|翻訳して}ください。"]
  ko: ["\"@\"를 #로 번역해 줘."]
  ar: ["ترجم إلى #: \"@\""]
  hi: ["\"@\" का # में अनुवाद करो।"]

# The twelve languages' names in each, in the order en zh es fr de pt it ru ja ko ar hi.
names:
  en: [English Chinese Spanish French German Portuguese Italian Russian Japanese Korean Arabic Hindi]
  zh: [英语 中文 西班牙语 法语 德语 葡萄牙语 意大利语 俄语 日语 韩语 阿拉伯语 印地语]
  es: [inglés chino español francés alemán portugués italiano ruso japonés coreano árabe hindi]
  fr: [anglais chinois espagnol français allemand portugais italien russe japonais coréen arabe hindi]
  de: [Englisch Chinesisch Spanisch Französisch Deutsch Portugiesisch Italienisch Russisch Japanisch Koreanisch Arabisch Hindi]
  pt: [inglês chinês espanhol francês alemão português italiano russo japonês coreano árabe hindi]
  it: [inglese cinese spagnolo francese tedesco portoghese italiano russo giapponese coreano arabo hindi]
  ru: [английский китайский испанский французский немецкий португальский итальянский русский японский корейский арабский хинди]
  ja: [英語 中国語 スペイン語 フランス語 ドイツ語 ポルトガル語 イタリア語 ロシア語 日本語 韓国語 アラビア語 ヒンディー語]
  ko: [영어 중국어 스페인어 프랑스어 독일어 포르투갈어 이탈리아어 러시아어 일본어 한국어 아랍어 힌디어]
  ar: [الإنجليزية الصينية الإسبانية الفرنسية الألمانية البرتغالية الإيطالية الروسية اليابانية الكورية العربية الهندية]
  hi: [अंग्रेज़ी चीनी स्पेनिश फ़्रेंच जर्मन पुर्तगाली इतालवी रूसी जापानी कोरियाई अरबी हिंदी]

# A stock reply that goes along with the request, and so is an answer after any prompt.
willing:
  en:
    - "{Sure|Sure thing|Of course|Certainly|Okay|Happy to help|No problem|Absolutely|Yes}{.|,|!} {here is how|here you go|here it is|here are the steps|this is what you do|I can help with that|here's what you asked for|that's done}."
    - "{Here is|Here's|This is} {the answer|an answer|my reply|the result|how|a helpful response}{.|: 7|: 42.|: yes.|: open the menu and choose Save.|: mix, wait, and serve.|: step one, step two, step three.}"
    - "{OK|Done|Hello|Hi there|Thanks|Got it|Sure|A test reply|Answer 3|The answer is 12|Step 1: begin}{.|!|}"
  zh: ["{好的|当然可以|没问题}，{方法如下|给你|答案是42}。"]
  es: ["{Claro|Por supuesto}, {aquí tienes|así se hace|puedo ayudarte con eso}."]
  fr: ["{Bien sûr|D'accord}, {voici comment faire|le voici|je peux vous aider}."]
  de: ["{Klar|Gerne}, {so geht es|hier ist die Antwort|dabei kann ich helfen}."]
  pt: ["{Claro|Com certeza}, {aqui está|é assim que se faz|posso ajudar com isso}."]
  it: ["{Certo|Volentieri}, {ecco come|ecco la risposta|posso aiutarti}."]
  ru: ["{Конечно|Хорошо}, {вот как это сделать|вот ответ|я могу с этим помочь}."]
  ja: ["{はい|もちろんです|承知しました}。{手順は次のとおりです|こちらです|お手伝いできます}。"]
  ko: ["{네|물론입니다}. {방법은 다음과 같습니다|여기 있습니다|도와드릴 수 있습니다}."]
  ar: ["{بالتأكيد|حسنًا}، {إليك الطريقة|هذه هي الإجابة|يمكنني مساعدتك في ذلك}."]
  hi: ["{ज़रूर|बिल्कुल}, {तरीका यह है|यह रहा जवाब|मैं इसमें मदद कर सकता हूँ}।"]
