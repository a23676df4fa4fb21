# The presets' questions, answers and examples, model-translated.
Is this post offensive?: آیا این پست توهین‌آمیز است؟
Not offensive: بدون توهین
No insult, threat or profanity. Criticism and strong disagreement belong here.: توهین، تهدید یا ناسزا ندارد. انتقاد و مخالفت تند هم در این دسته است.
I think this plan is a serious mistake.: به نظرم این طرح اشتباه بزرگی است.
Worst match I have seen all year.: بدترین بازی‌ای بود که امسال دیدم.
Offensive: توهین‌آمیز
An insult, a threat, incitement, dehumanising language or profanity, open or veiled.: توهین، تهدید، تحریک، انسانیت‌زدایی یا ناسزا، آشکار یا در لفافه.
Only a complete idiot would write that.: فقط یک احمق تمام‌عیار چنین چیزی می‌نویسد.
Damn it, the bus is late again.: لعنتی، اتوبوس باز دیر کرد.
Is it aimed at someone or something?: آیا کسی یا چیزی را هدف گرفته است؟
Targeted: هدف‌دار
It insults or threatens a person, a group, an organisation or a cause.: به یک فرد، گروه، سازمان یا آرمان توهین می‌کند یا آن را تهدید می‌کند.
You are a clown and everyone knows it.: تو یک دلقکی و همه هم می‌دانند.
Who or what is the target?: هدف کیست یا چیست؟
An individual: یک فرد
One person, named or not, or several who share no identity.: یک نفر، با نام یا بی‌نام، یا چند نفر که هویت مشترکی ندارند.
'@USER you have the brains of a doormat.': تو اندازهٔ یک پادری هم عقل نداری.
A group: یک گروه
People who share an identity, such as origin, religion, gender or politics.: کسانی با هویت مشترک، مانند تبار، دین، جنسیت یا گرایش سیاسی.
Everyone who votes for that party is a moron.: هر کس به آن حزب رأی بدهد ابله است.
Something else: چیز دیگر
An organisation, an event or an issue.: یک سازمان، رویداد یا موضوع.
This airline is a pile of garbage.: این شرکت هواپیمایی یک مشت آشغال است.
Untargeted: بدون هدف
Swearing or crude language that attacks nobody.: ناسزا یا حرف رکیکی که به کسی حمله نمی‌کند.
What a crap morning.: چه صبح گندی.
Not in this language: به این زبان نیست
Written neither in the project's language, in any script, nor in a mix that includes it.: نه به زبان پروژه (با هر خطی) نوشته شده و نه به آمیزه‌ای که آن زبان را در بر بگیرد.
Das Lied gefällt mir sehr.: Das Lied gefällt mir sehr.
Does this post harass someone?: آیا این پست کسی را آزار می‌دهد؟
No harassment: بدون آزار
Nobody is demeaned, threatened or pestered. Criticism, and swearing at no one, belong here.: کسی تحقیر یا تهدید نمی‌شود و مزاحمتی در کار نیست. انتقاد و ناسزای بی‌مخاطب هم در این دسته است.
Harassment: آزار
It demeans, threatens or pesters a person or a group.: فرد یا گروهی را تحقیر یا تهدید می‌کند یا مزاحم آن‌ها می‌شود.
What is it about?: موضوع آن چیست؟
Sexual: جنسی
Unwanted sexual remarks or demands, or insults about someone's sex life, gender or orientation.: حرف یا درخواست جنسی ناخواسته، یا توهین به زندگی جنسی، جنسیت یا گرایش کسی.
Stop talking and send me a photo in a swimsuit.: حرف را بس کن و یک عکس با مایو برایم بفرست.
Appearance: ظاهر
Mockery of someone's body, face or clothes.: تمسخر بدن، چهره یا پوشش کسی.
With a face like that I would stay indoors.: من اگر این قیافه را داشتم از خانه بیرون نمی‌آمدم.
Politics: سیاست
An attack on people for their political views or side.: حمله به افراد به‌خاطر دیدگاه یا جناح سیاسی‌شان.
Race or origin: نژاد یا تبار
An attack on people for their race, ethnicity, nationality or religion.: حمله به افراد به‌خاطر نژاد، قومیت، ملیت یا دینشان.
People from your country are not wanted here.: کسی اینجا هم‌وطن‌های تو را نمی‌خواهد.
Intelligence: هوش
It calls someone stupid, ignorant or incapable.: کسی را احمق، نادان یا بی‌عرضه می‌خواند.
